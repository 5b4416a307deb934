# PageRank, in Rust. The driver lists the input and the executors read it, so all of them mount it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: rust-pagerank
data:
  links.txt: |
    1 2
    1 3
    2 3
    3 1
    4 3
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: rust-pagerank
spec:
  type: Rust
  image: firesteel-examples:0.1.0
  mainApplicationFile: local:///usr/local/bin/firesteel-examples
  arguments: [pagerank, /input, "20"]
  driver:
    configMaps:
      - name: rust-pagerank
        path: /input
  executor:
    instances: 2
    configMaps:
      - name: rust-pagerank
        path: /input
