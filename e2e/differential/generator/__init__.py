"""A seeded generator of expressions and queries, whose answers are compared with Apache Spark's."""
