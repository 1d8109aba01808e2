"""All Streamlit code: the visitor's state, the controls, the live stage and its JavaScript."""
