"""From a folder as people have it to batches of crops."""
