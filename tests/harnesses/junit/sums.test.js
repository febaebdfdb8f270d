describe("sums", () => {
  for (const n of [0, 1, 2, 3]) test(`doubles ${n}`, () => expect(n).toBeLessThan(3));
  test("twin", () => expect(1).toBe(2));
  test("twin", () => expect(1).toBe(1));
  test.skip("later", () => {});
});
