FROM python:3.11-slim AS build
ARG EXTRAS=postgres
WORKDIR /source
COPY pyproject.toml constraints.txt hatch_build.py README.md NOTICES.md ./
COPY migrations migrations
COPY models models
COPY service service
RUN python -m venv /opt/mien
RUN /opt/mien/bin/pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"
RUN /opt/mien/bin/pip uninstall --yes pip setuptools
RUN cd /opt/mien/lib/python3*/site-packages && rm -rf onnx/backend/test numba/cuda/tests numba/tests numpy/tests numpy/*/tests

FROM python:3.11-slim
COPY --from=build /opt/mien /opt/mien
RUN install -d -m 700 -o 10001 -g 10001 /data
# Numba compiles for the processor it finds, so its cache belongs to the volume, not the image.
ENV PATH=/opt/mien/bin:$PATH MIEN_HOST=0.0.0.0 MIEN_DATA_DIR=/data NUMBA_CACHE_DIR=/data/compiled
COPY deploy/healthcheck.py /opt/mien/healthcheck.py
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# A start waits for no download, but a slow machine can take fifteen minutes to compile and build.
HEALTHCHECK --interval=10s --start-period=15m CMD ["python", "/opt/mien/healthcheck.py"]
CMD ["mien", "serve"]
