<?php

namespace App\Jobs;

class SyncStock extends SendReceipt implements \Illuminate\Contracts\Queue\ShouldBeUnique
{
}
