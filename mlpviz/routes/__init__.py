"""Plain HTTP beside Streamlit: the player's frames, and the files of `web/`."""
