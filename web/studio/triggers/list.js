export async function triggerListPage() {}
