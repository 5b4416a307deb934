# docker build --target operator --tag firesteel-operator:0.1.0 .
# docker build --target engine --tag firesteel:0.1.0 .
# docker build --target python --tag firesteel-python:0.1.0 .
# docker build --target examples --tag firesteel-examples:0.1.0 .
#
# To package a binary that was compiled elsewhere, replace its stage with the folder that holds it:
#   --build-context engine-binary=DIR    or    --build-context operator-binary=DIR

ARG BUILD_IMAGE=docker.io/library/rust:1.95-bookworm
ARG OPERATOR_BASE_IMAGE=docker.io/library/debian:bookworm-slim
ARG ENGINE_BASE_IMAGE=docker.io/library/debian:bookworm-slim
ARG PYTHON_BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BUILD_IMAGE} AS source
RUN apt-get update && apt-get install --yes --no-install-recommends protobuf-compiler libprotobuf-dev
WORKDIR /source
COPY . .

FROM source AS operator-binary
ARG PROFILE=release
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --locked --workspace --profile "$PROFILE" --bin firesteel-operator \
    && strip -o /firesteel-operator "target/$(echo "$PROFILE" | sed 's/^dev$/debug/')/firesteel-operator"

FROM source AS engine-binary
ARG PROFILE=release
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --locked --workspace --profile "$PROFILE" --bin firesteel \
    && strip -o /firesteel "target/$(echo "$PROFILE" | sed 's/^dev$/debug/')/firesteel"

FROM source AS examples-binary
ARG PROFILE=release
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/source/target,sharing=locked \
    cargo build --locked --workspace --profile "$PROFILE" --bin firesteel-examples \
    && strip -o /firesteel-examples "target/$(echo "$PROFILE" | sed 's/^dev$/debug/')/firesteel-examples"

# Users are numeric so that the kubelet can enforce runAsNonRoot. 185 is the user of Apache Spark's images.
FROM ${OPERATOR_BASE_IMAGE} AS operator
COPY --from=operator-binary /firesteel-operator /usr/local/bin/firesteel-operator
USER 185
ENTRYPOINT ["firesteel-operator"]

# Stores are reached over TLS, and a slim image trusts no authority.
FROM ${BUILD_IMAGE} AS certificates

FROM ${ENGINE_BASE_IMAGE} AS engine-base
COPY --from=certificates /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/

FROM engine-base AS engine
COPY --from=engine-binary /firesteel /usr/local/bin/firesteel
USER 185
ENTRYPOINT ["firesteel"]

# PySpark's client and workers, without the jars.
FROM ${PYTHON_BASE_IMAGE} AS python-packages
COPY e2e/pyspark/requirements.txt /
RUN pip install --no-cache-dir --target /packages --requirement /requirements.txt && rm -r /packages/pyspark/jars

FROM engine-binary AS python-binary

FROM ${PYTHON_BASE_IMAGE} AS python
ARG SITE_PACKAGES=/usr/local/lib/python3.11/site-packages
COPY --from=python-packages /packages ${SITE_PACKAGES}
COPY --from=python-binary /firesteel /usr/local/bin/firesteel
ENV LANG=C.UTF-8
USER 185
ENTRYPOINT ["firesteel"]

FROM engine-base AS examples
COPY --from=examples-binary /firesteel-examples /usr/local/bin/firesteel-examples
USER 185
ENTRYPOINT ["firesteel-examples"]
