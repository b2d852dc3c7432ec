//! Runs a test shader through wgpu and reads back its `out` array.

use pollster::block_on;
use wgpu::*;

use crate::cases::in_one_dimension;

const OUT_BYTES: u64 = 256 * 16;

pub struct Gpu {
    device: Device,
    queue: Queue,
    pub subgroup_size: u32,
}

impl Gpu {
    /// `None` if lavapipe is not installed.
    pub fn lavapipe() -> Option<Self> {
        if !Instance::enabled_backend_features().contains(Backends::VULKAN) {
            return None;
        }
        let instance = Instance::new(InstanceDescriptor::new_without_display_handle());
        let adapter = block_on(instance.enumerate_adapters(Backends::VULKAN))
            .into_iter()
            .find(|adapter| adapter.get_info().name.starts_with("llvmpipe"))?;
        let (device, queue) = block_on(adapter.request_device(&DeviceDescriptor {
            required_features: Features::SUBGROUP | Features::PASSTHROUGH_SHADERS,
            ..Default::default()
        }))
        .unwrap();
        Some(Self { device, queue, subgroup_size: adapter.get_info().subgroup_max_size })
    }

    /// Runs one work group.
    pub fn compute(&self, wgsl: &str, entry_point: &str) -> Vec<u128> {
        let module = if in_one_dimension(wgsl) == wgsl { self.module(wgsl) } else { self.module_2d(wgsl) };
        let pipeline = self.device.create_compute_pipeline(&ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.compute_layout()),
            module: &module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        self.run(&pipeline.get_bind_group_layout(0), |encoder, bind_group| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        })
    }

    /// Draws one triangle on a target of 8 by 8 pixels.
    pub fn draw(&self, wgsl: &str) -> Vec<u128> {
        let format = TextureFormat::R8Unorm;
        let module = &self.module(wgsl);
        let pipeline = self.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: VertexState { module, entry_point: None, compilation_options: Default::default(), buffers: &[] },
            fragment: Some(FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(ColorTargetState { write_mask: ColorWrites::empty(), ..format.into() })],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let target = self.device.create_texture(&TextureDescriptor {
            label: None,
            size: Extent3d { width: 8, height: 8, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        self.run(&pipeline.get_bind_group_layout(0), |encoder, bind_group| {
            let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
                color_attachments: &[Some(RenderPassColorAttachment {
                    view: &target.create_view(&Default::default()),
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.draw(0..3, 0..1);
        })
    }

    fn module(&self, wgsl: &str) -> ShaderModule {
        self.device
            .create_shader_module(ShaderModuleDescriptor { label: None, source: ShaderSource::Wgsl(wgsl.into()) })
    }

    /// wgpu rejects `subgroup_invocation_id` in a group of two dimensions, which Vulkan allows. So naga validates the
    /// shader in one dimension, and the driver gets SPIR-V with the real size.
    fn module_2d(&self, wgsl: &str) -> ShaderModule {
        use naga::valid::{Capabilities, ValidationFlags, Validator};
        let parse = |wgsl: &str| naga::front::wgsl::parse_str(wgsl).unwrap();
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        let info = validator.validate(&parse(&in_one_dimension(wgsl))).unwrap();
        let module = parse(wgsl);
        let options = naga::back::spv::Options { lang_version: (1, 3), ..Default::default() };
        let spirv = naga::back::spv::write_vec(&module, &info, &options, None).unwrap();
        let entry = &module.entry_points[0];
        let entry =
            PassthroughShaderEntryPoint { name: (&entry.name).into(), workgroup_size: entry.workgroup_size.into() };
        let descriptor = ShaderModuleDescriptorPassthrough {
            spirv: Some(spirv.into()),
            entry_points: vec![entry].into(),
            ..Default::default()
        };
        // SAFETY: naga wrote this SPIR-V from a module that it validated above, but for the group's size.
        unsafe { self.device.create_shader_module_passthrough(descriptor) }
    }

    /// The layout of `out`, which wgpu cannot work out from SPIR-V.
    fn compute_layout(&self) -> PipelineLayout {
        let ty = BufferBindingType::Storage { read_only: false };
        let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let entries = &[BindGroupLayoutEntry { binding: 0, visibility: ShaderStages::COMPUTE, ty, count: None }];
        let group = self.device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries });
        self.device.create_pipeline_layout(&PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&group)],
            ..Default::default()
        })
    }

    fn run(&self, layout: &BindGroupLayout, record: impl FnOnce(&mut CommandEncoder, &BindGroup)) -> Vec<u128> {
        let buffer = |usage| {
            self.device.create_buffer(&BufferDescriptor {
                label: None,
                size: OUT_BYTES,
                usage,
                mapped_at_creation: false,
            })
        };
        let out = buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let readable = buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let bind_group = self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout,
            entries: &[BindGroupEntry { binding: 0, resource: out.as_entire_binding() }],
        });

        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder, &bind_group);
        encoder.copy_buffer_to_buffer(&out, 0, &readable, 0, OUT_BYTES);
        self.queue.submit([encoder.finish()]);
        readable.map_async(MapMode::Read, .., Result::unwrap);
        self.device.poll(PollType::wait_indefinitely()).unwrap();
        let bytes = readable.get_mapped_range(..).unwrap();
        bytes.as_chunks().0.iter().copied().map(u128::from_le_bytes).collect()
    }
}
