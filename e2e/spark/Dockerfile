# Apache Spark for a machine with no image registry. The base has Java, Python and tini, and the build context
# `pyspark` is that package's folder.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY --from=pyspark / /opt/spark
COPY entrypoint /opt/entrypoint
RUN echo spark:x:185:185::/nonexistent:/bin/sh >>/etc/passwd && install -d -o 185 /opt/spark/work-dir
ENV SPARK_HOME=/opt/spark LANG=C.UTF-8
WORKDIR /opt/spark/work-dir
USER 185
ENTRYPOINT ["/opt/entrypoint"]
