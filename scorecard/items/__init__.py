"""Batches of columns to items: who each is, its cell, and the numbers that its metrics need."""
