# From the repository's root: docker build --file deploy/Dockerfile --tag wordtide .
FROM python:3.12-slim AS build
ARG EXTRAS=postgres
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY models /source/models
COPY stream /source/stream
RUN python -m venv /opt/wordtide && /opt/wordtide/bin/pip install --no-cache-dir \
    --constraint /source/constraints.txt "/source[$EXTRAS]"

FROM python:3.12-slim
COPY --from=build /opt/wordtide /opt/wordtide
RUN useradd --uid 10001 --create-home --home-dir /var/lib/wordtide wordtide
USER 10001
WORKDIR /var/lib/wordtide
# All that is written, state and downloaded models alike, is under this one volume.
VOLUME /var/lib/wordtide
ENV PATH=/opt/wordtide/bin:$PATH \
    WORDTIDE_CACHE=/var/lib/wordtide/cache \
    NUMBA_CACHE_DIR=/var/lib/wordtide/cache/numba \
    WORDTIDE_LISTEN=0.0.0.0:9464
EXPOSE 9464
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
ENTRYPOINT ["wordtide"]
CMD ["--help"]
