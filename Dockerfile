FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY solver solver
COPY service service
RUN python -m venv /opt/cutwise \
 && /opt/cutwise/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home cutwise \
 && install -d -o cutwise -g cutwise /data /var/cache/cutwise
COPY --from=build /opt/cutwise /opt/cutwise
# The address is not loopback, so the server refuses to start without CUTWISE_API_KEY.
ENV PATH=/opt/cutwise/bin:$PATH \
    CUTWISE_HOST=0.0.0.0 \
    CUTWISE_PORT=8000 \
    CUTWISE_DATABASE=sqlite:////data/cutwise.db \
    NUMBA_CACHE_DIR=/var/cache/cutwise \
    OPENBLAS_NUM_THREADS=1
USER 10001
WORKDIR /data
# On another kind of processor, the first start compiles again.
RUN python -c "from cutwise.warm import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=300s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['CUTWISE_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["cutwise"]
CMD ["serve"]
