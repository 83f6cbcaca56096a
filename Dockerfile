FROM python:3.11-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
ARG EXTRAS=""
RUN python -m venv /opt/earmark && /opt/earmark/bin/pip install --no-cache-dir -c requirements-models.lock ".$EXTRAS"

FROM python:3.11-slim
COPY --from=build /opt/earmark /opt/earmark
RUN useradd --create-home --uid 10001 earmark && install -d -m 700 -o earmark /data
USER 10001
ENV PATH=/opt/earmark/bin:$PATH EARMARK_DATA=/data HF_HOME=/data/hub
WORKDIR /home/earmark
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["earmark", "serve", "--host", "0.0.0.0"]
