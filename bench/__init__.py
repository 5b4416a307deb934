"""Benchmarks of Firesteel beside Apache Spark."""
