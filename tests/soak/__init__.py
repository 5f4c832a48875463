"""`make soak`: a device under steady traffic and steady change."""
