"""The REST door and its OpenAPI document."""
