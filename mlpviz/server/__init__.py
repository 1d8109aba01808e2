"""What all visitors of one process share: its time, its memory, and work that is the same."""
