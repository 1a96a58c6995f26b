"""The release. What is stored has its own version, `project.FORMAT_VERSION`."""

VERSION = "0.5.0"
