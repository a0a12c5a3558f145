def apply(text):
    return f"<{text}>"
