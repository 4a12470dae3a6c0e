// Keeps the limits that an adapter does not know out of a request for a device. wgpu asks for every limit in the latest
// specification, and a browser rejects the whole request for one unknown name.
if (self.GPUAdapter) {
  const { requestDevice } = self.GPUAdapter.prototype;
  self.GPUAdapter.prototype.requestDevice = function (descriptor) {
    const known = Object.entries(descriptor?.requiredLimits ?? {}).filter(([name]) => this.limits[name] !== undefined);
    return requestDevice.call(this, { ...descriptor, requiredLimits: Object.fromEntries(known) });
  };
}
