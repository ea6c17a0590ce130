FROM python:3.13-slim AS build
COPY . /source
RUN /source/scripts/install /opt/planner

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home planner && install --directory --owner planner /data
COPY --from=build /opt/planner /opt/planner
ENV PATH=/opt/planner/bin:$PATH PLANNER_DATA_DIR=/data PLANNER_LOG_FORMAT=json PYTHONUNBUFFERED=1
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=20)"]
ENTRYPOINT ["planner"]
CMD ["serve", "--host", "0.0.0.0"]
