export async function showPage() {}
