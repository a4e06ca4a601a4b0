"""Python source, read and never run: what each file defines, and what it does when it is imported."""
