# From the repository's root: docker build -f infra/Dockerfile --build-arg TORCH_INDEX_URL=URL -t mathtag .
FROM python:3.11-slim AS build

# The index of PyTorch's CPU builds, from https://pytorch.org/get-started/locally/, or your mirror of it.
ARG TORCH_INDEX_URL
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/infra/constraints.txt PATH=/opt/mathtag/bin:$PATH
WORKDIR /source
COPY infra/constraints.txt infra/
RUN python -m venv /opt/mathtag \
    && pip install --no-deps --index-url "${TORCH_INDEX_URL:?name the index of CPU builds with --build-arg}" torch
COPY . .
RUN pip install .

FROM python:3.11-slim

# /state holds Prefect's database and downloaded encoders. Any user may write there, so that --user works.
RUN useradd --uid 1000 --create-home mathtag \
    && install -d -m 1777 /state \
    && install -d -o mathtag /project
COPY --from=build /opt/mathtag /opt/mathtag
# torch asks for the user's name, which an id given with --user lacks.
ENV PATH=/opt/mathtag/bin:$PATH \
    USER=mathtag \
    HOME=/state \
    PREFECT_HOME=/state/prefect \
    PREFECT_SERVER_UI_STATIC_DIRECTORY=/state/prefect/ui \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    DO_NOT_TRACK=1 \
    PYTHONUNBUFFERED=1
USER 1000
WORKDIR /project
ENTRYPOINT ["mathtag"]
CMD ["run"]
