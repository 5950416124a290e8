// This stands in for a page that needs the token, and opens that page once it has one.

import { authenticate } from "./session.js";

await authenticate();
location.replace(location.pathname);
