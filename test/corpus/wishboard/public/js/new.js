import { byId, onSubmit, sendWishForm, startPage } from "./common.js";

onSubmit(byId("wish-form"), postWish);
startPage().then(showFormOrInvitation);

function showFormOrInvitation(user) {
  byId("wish-form").hidden = !user;
  byId("invitation").hidden = Boolean(user);
}

async function postWish(form) {
  const wish = await sendWishForm("POST", "/api/wishes", form);
  return `/wishes/${wish.id}`;
}
