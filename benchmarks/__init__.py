"""Speed and memory, measured outside the test suite. docs/benchmarks.md has the figures."""
