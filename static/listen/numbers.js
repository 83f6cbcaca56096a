// Numbers as people type them: with a decimal point or comma, and in the digits of their keyboard.

import { say } from "./setup.js";

const LARGEST = 1e12;
const ZEROS = [0x660, 0x6f0, 0x966]; // Arabic, Persian, Devanagari

function inAscii(typed) {
  const digits = (digit) => digit.charCodeAt(0) - ZEROS.find((zero) => digit.charCodeAt(0) < zero + 10);
  return typed.normalize("NFKC").trim().replace(/[٠-٩۰-۹०-९]/g, digits).replace("−", "-").replace("٫", ".");
}

/** The `number`, or null and the `problem`. */
export function readNumber(typed) {
  const text = inAscii(typed);
  if (/^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) {
    const readings = { whole: text.replace(/[.,]/, ""), fraction: `${text}0` };
    return { number: null, problem: say("This can be read in two ways. Type {whole} or {fraction}.", readings) };
  }
  const number = Number(text.replace(",", "."));
  if (/^[+-]?\d*[.,]?\d*$/.test(text) && Math.abs(number) <= LARGEST) return { number };
  return { number: null, problem: say("Type a number, such as 25 or 2.5.") };
}
