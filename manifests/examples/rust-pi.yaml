# A Rust application. Its image is the Dockerfile's target `examples`, and its source is src/examples.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: rust-pi
spec:
  type: Rust
  image: firesteel-examples:0.1.0
  arguments: [pi, "100000"]
  executor:
    instances: 2
