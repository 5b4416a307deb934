# A script of several statements, kept in a ConfigMap. Only the driver reads it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: script-file
data:
  report.sql: |
    CREATE TEMPORARY VIEW sales AS
    SELECT * FROM VALUES ('north', 120), ('south', 80), ('north', 45) AS t (region, amount);

    SELECT region, sum(amount) AS total FROM sales GROUP BY region ORDER BY region;
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: script-file
spec:
  type: SQL
  mainApplicationFile: local:///scripts/report.sql
  driver:
    configMaps:
      - name: script-file
        path: /scripts
