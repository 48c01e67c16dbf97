export async function showListPage() {}
