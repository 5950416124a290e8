"""These modules add prediction runs, score and refine them, and check labels against them."""
