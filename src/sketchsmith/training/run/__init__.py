"""What a run writes: its folder, checkpoint, logs and report."""
