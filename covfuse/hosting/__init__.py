"""What running as a Hugging Face Space adds: ZeroGPU, an owner, and storage that lasts."""

import os


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))
