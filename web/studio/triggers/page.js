export async function triggerPage() {}
