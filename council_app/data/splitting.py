"""`split` is in `council_app.splitting`."""

from council_app.splitting import split

__all__ = ["split"]
