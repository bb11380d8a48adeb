FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY app /source/app
COPY core /source/core
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,s3,dask]" \
    && rm -r /source \
    && useradd --uid 10001 --create-home wordprior \
    && install -d -o wordprior -m 700 /data

USER wordprior
# Compiled kernels go in the volume too, so that a new container starts as fast as a restarted one.
ENV WORDPRIOR_HOST=0.0.0.0 WORDPRIOR_DATA_DIR=/data WORDPRIOR_CACHE_DIR=/data/cache
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=5m \
    CMD ["python", "-c", "import os, urllib.request as u; u.urlopen(f'http://127.0.0.1:{os.getenv(\"WORDPRIOR_PORT\", 8000)}/health')"]
CMD ["wordprior", "serve"]
