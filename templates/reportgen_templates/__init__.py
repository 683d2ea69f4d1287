"""The default templates, style sheets and fonts."""
