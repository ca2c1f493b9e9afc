"""The demo, as a Hugging Face Space starts it. Elsewhere, `absa-demo` does the same."""

from app.launch import main

if __name__ == "__main__":
    main()
