// Kernels: what to compile, and the pipeline that comes of it.

import { guarded } from "./errors.ts";
import { assemble, type Constants, storageSlots, uniformSlots } from "./wgsl.ts";
import type { StorageSlot, UniformSlot } from "./wgsl.ts";

/** Shader files and constants that make one compute pipeline, whose entry point is `main`. */
export interface Kernel {
  readonly files: readonly string[];
  readonly constants: Constants;
  /** Equal for kernels with equal source. It labels the pipeline too. */
  readonly key: string;
}

/** A compiled kernel. */
export interface Pipeline {
  readonly id: number;
  readonly label: string;
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
  readonly storage: readonly StorageSlot[];
  readonly uniforms: readonly UniformSlot[];
}

/** Describes a kernel. Nothing is compiled before its first dispatch. */
export function kernel(files: string | readonly string[], constants: Constants = {}): Kernel {
  const list = typeof files === "string" ? [files] : files;
  return { files: list, constants, key: `${list.join(" + ")} ${JSON.stringify(constants)}` };
}

let nextId = 0;

/** Compiles `kernel`. An error in its source rejects with the line and the text. */
export function compile(device: GPUDevice, { files, constants, key }: Kernel): Promise<Pipeline> {
  const code = assemble(files, constants);
  const storage = storageSlots(code);
  const uniforms = uniformSlots(code);
  const label = `fewbits ${key}`;
  const entry = (binding: number, buffer: GPUBufferBindingLayout): GPUBindGroupLayoutEntry => (
    { binding, buffer, visibility: GPUShaderStage.COMPUTE }
  );
  const entries = [
    ...uniforms.map(({ binding }) => entry(binding, { type: "uniform" })),
    ...storage.map(({ binding, writable }) =>
      entry(binding, { type: writable ? "storage" : "read-only-storage" })
    ),
  ];
  return guarded(device, () => {
    const layout = device.createBindGroupLayout({ label, entries });
    const pipeline = device.createComputePipeline({
      label,
      layout: device.createPipelineLayout({ label, bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ label, code }), entryPoint: "main" },
    });
    return { id: nextId++, label, pipeline, layout, storage, uniforms };
  });
}
