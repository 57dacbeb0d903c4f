//! A release bot for GitHub Actions: it deploys exactly what a person approved, and keeps the receipt.
