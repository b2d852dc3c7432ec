// Validates WGSL with Dawn, the WebGPU implementation of Chrome. Its null backend needs no GPU.
//
// Usage: node validate.js FILE...
// Prints one line for each file: "verdict: ", then "ok" or the first error. Dawn prints its warnings in between.

import { readFileSync } from "node:fs";
import { create } from "webgpu";

/**
 * @param {GPUDevice} device
 * @param {string} code
 * @returns {Promise<string>}
 */
async function verdict(device, code) {
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  const failure = await device.popErrorScope();
  if (failure === null) {
    return "ok";
  }
  const error = messages.find((message) => message.type === "error");
  return `line ${error?.lineNum}: ${JSON.stringify(error?.message ?? failure.message)}`;
}

// Exported so that it is not garbage-collected, which Dawn does not survive while a device is in use.
export const gpu = create(["backend=null"]);
const adapter = await gpu.requestAdapter();
if (adapter === null) {
  throw new Error("Dawn has no null backend");
}
const requiredFeatures = /** @type {GPUFeatureName[]} */ ([...adapter.features]);
const device = await adapter.requestDevice({ requiredFeatures });
for (const file of process.argv.slice(2)) {
  console.log("verdict:", await verdict(device, readFileSync(file, "utf8")));
}
device.destroy();
// Dawn would keep the process alive.
process.stdout.write("", () => process.exit(0));
