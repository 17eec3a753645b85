FROM python:3.12-slim

# For an NVIDIA GPU: --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# A font for Chinese and Japanese names in PDFs. A Space installs the same list.
COPY packages.txt /tmp/
RUN apt-get update && xargs -a /tmp/packages.txt apt-get install -y --no-install-recommends \
    && rm -rf /var/lib/apt/lists/*

COPY requirements.txt /tmp/
RUN grep '^torch' /tmp/requirements.txt | xargs pip install --index-url "$TORCH_INDEX" \
    && pip install -r /tmp/requirements.txt
RUN --mount=target=/source pip install --no-deps /source

RUN useradd --create-home --uid 1000 covfuse && install -d -o covfuse -m 700 /data
USER covfuse
WORKDIR /home/covfuse
ENV COVFUSE_DATA_DIR=/data \
    HF_HOME=/data/huggingface \
    GRADIO_SERVER_NAME=0.0.0.0 \
    GRADIO_SERVER_PORT=7860 \
    PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 7860

HEALTHCHECK --start-period=2m \
    CMD python -c "from urllib.request import urlopen; urlopen('http://127.0.0.1:$GRADIO_SERVER_PORT/health')"
ENTRYPOINT ["covfuse"]
