"""The commands as Python functions, and what they return. Each joins the stages."""
