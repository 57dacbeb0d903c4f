import assert from "node:assert";
import test from "node:test";
import { double } from "double";

test("doubles", () => assert.equal(double(2), 4));
