#include "gpu/copy_shapes.hpp"

namespace dispatchprobe::gpu {

CUDA_MEMCPY3D copy_shape(CopyDirection direction, CUdeviceptr from, CUdeviceptr to, const Tile& tile) {
  CUDA_MEMCPY3D shape{};
  if (direction == CopyDirection::to_device) {
    shape.srcMemoryType = CU_MEMORYTYPE_HOST;
    shape.srcHost = reinterpret_cast<const void*>(from);
  } else {
    shape.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    shape.srcDevice = from;
  }
  if (direction == CopyDirection::to_host) {
    shape.dstMemoryType = CU_MEMORYTYPE_HOST;
    shape.dstHost = reinterpret_cast<void*>(to);
  } else {
    shape.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    shape.dstDevice = to;
  }
  shape.srcPitch = tile.from_pitch;
  shape.srcHeight = tile.from_rows;
  shape.dstPitch = tile.to_pitch;
  shape.dstHeight = tile.to_rows;
  shape.WidthInBytes = tile.row_bytes;
  shape.Height = tile.rows;
  shape.Depth = tile.layers;
  return shape;
}

CUDA_MEMCPY3D_BATCH_OP batched_shape(CUdeviceptr from, CUdeviceptr to, const Tile& tile, unsigned flags) {
  CUDA_MEMCPY3D_BATCH_OP shape{};
  shape.src.type = shape.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  shape.src.op.ptr = {from, tile.from_pitch, tile.from_rows};
  shape.dst.op.ptr = {to, tile.to_pitch, tile.to_rows};
  shape.extent = {tile.row_bytes, tile.rows, tile.layers};
  shape.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  shape.flags = flags;
  return shape;
}

}  // namespace dispatchprobe::gpu
