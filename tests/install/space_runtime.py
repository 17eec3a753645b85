"""Runs a Space's app.py, less the parts of the platform that need its own machines."""

import os
import runpy
import sys

sys.path[0] = os.getcwd()  # noqa: PTH109

import spaces.reloading  # noqa: E402

# It would take code to run from any network interface.
spaces.reloading.start_reload_server = lambda **_: None

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces.zero.torch
    import torch

    from covfuse.hosting import zero_gpu

    server, take_gradient, open_model = os.getpid(), torch.autograd.grad, zero_gpu._open

    def gradient_outside_the_server(*arguments, **options):
        assert os.getpid() != server, "CUDA could not start in a fork of this process"
        return take_gradient(*arguments, **options)

    torch.autograd.grad = gradient_outside_the_server
    # The forked worker has no GPU to attach, so it scores with torch on the CPU.
    spaces.zero.torch.init = spaces.zero.torch.move = lambda *_, **__: None
    zero_gpu._open = lambda location, engine: open_model(location, "torch")

runpy.run_path("app.py", run_name="__main__")
