"""What every screen shares: its frame, its widgets and its line to the browser."""
