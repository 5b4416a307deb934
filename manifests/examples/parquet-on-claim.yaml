# Reads Parquet from the claim `data`, which must hold TPC-H's lineitem table in the folder tpch/lineitem.
# The driver lists the files and the executors read them, so both mount the claim on the same path.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: parquet-on-claim
spec:
  type: SQL
  sql: |
    CREATE TEMPORARY VIEW lineitem USING parquet OPTIONS (path '/data/tpch/lineitem');

    SELECT l_returnflag, count(*) AS items, sum(l_extendedprice) AS revenue
    FROM lineitem
    GROUP BY l_returnflag
    ORDER BY l_returnflag;
  volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data
  driver:
    memory: 512m
    volumeMounts:
      - {name: data, mountPath: /data, readOnly: true}
  executor:
    instances: 2
    cores: 1
    memory: 2g
    volumeMounts:
      - {name: data, mountPath: /data, readOnly: true}
  timeToLiveSeconds: 3600
