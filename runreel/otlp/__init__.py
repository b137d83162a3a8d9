"""OpenTelemetry traces, in and out. Only `protobuf` and `sending` need the protobuf library."""
