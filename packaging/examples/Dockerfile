# Builds with a locked toolkit, with no GPU and no CUDA base image, and keeps only what runs.
# Beside this file: the portable `cudaenv` binary, cudaenv.lock and the project's source.
# `docker build --target build` stops at an image with the whole toolkit.
FROM debian:12-slim AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates g++ make cmake \
    && rm -rf /var/lib/apt/lists/*

ENV CUDAENV_HOME=/opt/cudaenv
COPY cudaenv /usr/local/bin/
COPY cudaenv.lock /tmp/
# One RUN, so that the environment and the store share their files in the layer.
RUN cudaenv sync /tmp/cudaenv.lock

WORKDIR /src
COPY . .
RUN cudaenv run -- cmake -B build && cudaenv run -- cmake --build build
# Put your program's name in the place of `app`, here and in the last line.
RUN cudaenv ship build/app -o /opt/app

# With these, `docker run --gpus all` brings in the host's driver.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["cudaenv", "run", "--"]
CMD ["bash"]

# Install here any system library that /opt/app/REQUIREMENTS.txt lists and this image lacks.
FROM debian:12-slim
COPY --from=build /opt/app /opt/app
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["/opt/app/app"]
