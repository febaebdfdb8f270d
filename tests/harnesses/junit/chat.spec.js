const { test, expect } = require("@playwright/test");

for (const n of [0, 1])
  test(`answers ${n}`, ({}, { project }) => expect(project.name).toBe(process.env.BEST));
